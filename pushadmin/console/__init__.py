"""The pages that staff use. Each screen has a blueprint in `screens/` and a template folder of its name."""

from flask import Flask

from pushadmin.console import access, banners, context, failures, formats, navigation, paging, protection
from pushadmin.console.screens import audit, campaign, campaigns, compose, delivery, people, review, sign_in

BLUEPRINTS = [
    sign_in.blueprint,
    campaigns.blueprint,
    compose.blueprint,
    review.blueprint,
    campaign.blueprint,
    delivery.blueprint,
    people.blueprint,
    audit.blueprint,
]


def install(app: Flask, shared: context.Context) -> None:
    context.install(app, shared)
    # Access comes before the CSRF check, so that whoever is signed out is asked to sign in.
    for part in (access, protection, failures, formats, navigation, banners, paging):
        part.install(app)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
