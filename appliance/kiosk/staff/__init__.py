"""What staff and the admin do on the kiosk's own screen."""
