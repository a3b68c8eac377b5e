"""safefetch"""
