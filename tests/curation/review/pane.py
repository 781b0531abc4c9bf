"""Waiting for the review page."""

from playwright.sync_api import expect


def showing(page, label):
    """An item is inert until it has been on screen long enough to be decided."""
    expect(page.locator("#item:not([inert]) h2")).to_have_text(label)


def told(page, text):
    expect(page.locator("#toasts")).to_contain_text(text)
