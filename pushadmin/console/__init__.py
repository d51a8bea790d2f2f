"""The pages that staff use: one blueprint and one template folder for each screen."""
