"""Documents to an Api. The only place that knows OpenAPI's versions, $ref and overlays."""
