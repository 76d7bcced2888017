"""What is known of a page before any question: its lines, how they relate, and their stored form."""
