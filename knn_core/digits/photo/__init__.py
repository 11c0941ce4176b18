"""From a picture to the characters in it."""
