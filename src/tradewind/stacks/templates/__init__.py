"""From a template's files to the resources that it asks for. Nothing here needs a server."""
