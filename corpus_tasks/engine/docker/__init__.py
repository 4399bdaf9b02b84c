"""This package handles images and containers, through the API that Docker and Podman share."""
