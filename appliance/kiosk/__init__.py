"""The fullscreen program: a flow that decides and screens that draw."""
