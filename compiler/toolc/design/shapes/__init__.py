"""What a concise result keeps of each entity."""
