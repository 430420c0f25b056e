"""The process that calls AWS.

A call costs botocore a millisecond or more, which on the server's loop would delay every deploy.
"""
