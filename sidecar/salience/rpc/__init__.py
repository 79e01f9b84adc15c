"""JSON-RPC 2.0: framing, params, dispatch and the main loop. It knows nothing of memories."""
