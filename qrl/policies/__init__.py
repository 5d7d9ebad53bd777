"""Policies that come from the user, in any form, and what they are worth."""
