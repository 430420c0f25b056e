"""`Terraform::<type>`: resources of any Terraform or OpenTofu provider."""
