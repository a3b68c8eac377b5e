"""Reads the record that a browser made of a page: a snapshot of its DOM and layout, and pictures.

`snapshot` turns the record into nodes, and `layout` works out where each lies and what clips it. `ink`
compares pictures with and without text, and `sightings` judges each line of text from all three. `tree` then
builds one HTML tree of the page, its shadow trees and its frames, which the usual HTML pipeline reads.
"""
