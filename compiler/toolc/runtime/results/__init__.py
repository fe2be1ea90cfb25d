"""From the API's replies to the one JSON object that a model reads."""
