"""The compiled core under `sharplaw`, and its command. Nothing here is public interface."""
