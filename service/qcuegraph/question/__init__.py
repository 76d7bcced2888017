"""What is being asked: text in, a `Request` out. Every word list about questions is in this package."""
