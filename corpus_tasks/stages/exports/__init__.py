"""What the media tools report of fixtures and clips, with nothing private left in it."""
