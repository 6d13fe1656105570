"""The state machine that decides what the kiosk shows next. It never draws."""
