"""The owner's repository, through the git program."""
