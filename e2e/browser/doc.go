// Package browser tests the pages in real Chromium. It is a module of its own, so that the product does not require chromedp.
package browser
