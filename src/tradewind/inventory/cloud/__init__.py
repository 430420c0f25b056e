"""What is in AWS accounts."""
