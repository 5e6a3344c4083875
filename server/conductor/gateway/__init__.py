"""The OpenAI-compatible endpoint: chats in OpenAI's form, answered by headless sessions."""
