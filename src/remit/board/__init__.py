"""A live web page, and an item as one file to share."""
