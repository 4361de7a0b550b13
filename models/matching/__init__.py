"""What is read from an article besides its class: its story, its kind and watched names."""
