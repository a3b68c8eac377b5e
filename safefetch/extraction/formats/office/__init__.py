"""Documents that are a zip of XML files: Word, Excel, PowerPoint, OpenDocument and EPUB.

Each reader walks the elements that it knows to be shown, and asks of each text whether a reader would see it.
An element that it does not know is not read, so a new place to hide text gives nothing away.
"""
