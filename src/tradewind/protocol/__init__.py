"""What the server and an agent say to each other."""
