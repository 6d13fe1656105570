"""Installers, and the builders of what the package ships."""
