"""The web application that receives visits and serves therapists."""
