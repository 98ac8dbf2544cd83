"""The MCP server of FEST."""
