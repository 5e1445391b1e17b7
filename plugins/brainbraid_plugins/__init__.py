"""The built-in components, one folder a kind. They use only the API that any other plugin has."""
