"""`AWS::*` types, through the Cloud Control API."""
