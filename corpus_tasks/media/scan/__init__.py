"""Two scans of a whole file, one of packets and one of frames, and what they tell about time."""
