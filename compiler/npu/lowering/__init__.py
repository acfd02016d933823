"""Turns contractions, pools and adds into layers, and layers into loops of commands."""
