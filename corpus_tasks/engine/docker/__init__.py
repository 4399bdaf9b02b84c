"""Images and containers, through the part of Docker's API that Podman serves too."""
