"""Salience's wire types, a module a feature, and an asyncio client. Importing it loads no numpy."""
