"""A small shop that tells the vendor of each order, in the order's own transaction.

pushadmin db upgrade
DATABASE_URL=postgresql://… flask --app examples.order_service run
"""

import os

import psycopg
from flask import Flask, request

import pushadmin

TABLE = """
    CREATE TABLE IF NOT EXISTS orders (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        vendor text NOT NULL,
        bags integer NOT NULL,
        note text NOT NULL
    )
"""
MOST_BAGS_PER_VENDOR = 10


def create_app(database_url: str | None = None) -> Flask:
    app, url = Flask(__name__), database_url or os.environ["DATABASE_URL"]
    with psycopg.connect(url) as connection:
        connection.execute(TABLE)

    @app.post("/vendors/<vendor>/devices")
    def register(vendor: str) -> dict[str, str]:
        with psycopg.connect(url) as connection:
            return {"fingerprint": pushadmin.register_device(connection, vendor, request.form["token"])}

    @app.post("/vendors/<vendor>/orders")
    def place(vendor: str) -> tuple[dict[str, object], int]:
        bags, note = request.form.get("bags", 1, type=int), request.form.get("note", "")
        with psycopg.connect(url) as connection:
            adding = "INSERT INTO orders (vendor, bags, note) VALUES (%s, %s, %s) RETURNING id"
            [(order,)] = connection.execute(adding, (vendor, bags, note))
            pushadmin.enqueue(
                connection,
                key=f"order:{order}:vendor",
                recipients=[vendor],
                category="orders",
                title=f"New order: {bags} bags",
                body=note,
                link=f"/orders/{order}",
                sources=[f"order:{order}"],
            )
            [(ordered,)] = connection.execute("SELECT sum(bags) FROM orders WHERE vendor = %s", (vendor,))
            if ordered > MOST_BAGS_PER_VENDOR:
                # The push goes with the order.
                connection.rollback()
                return {"error": "Sold out."}, 409
        return {"order": order}, 201

    @app.delete("/orders/<int:order>")
    def withdraw(order: int) -> tuple[str, int]:
        with psycopg.connect(url) as connection:
            connection.execute("DELETE FROM orders WHERE id = %s", (order,))
            pushadmin.cancel_sources(connection, [f"order:{order}"])
        return "", 204

    return app
