"""An item's pull request, from raising to merge. Code talks to the forge, and a seat is paid only for judgment."""
