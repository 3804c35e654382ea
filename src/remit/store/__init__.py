"""The record: facts and blobs in one SQL database."""
