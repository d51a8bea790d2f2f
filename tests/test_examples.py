from examples.order_service import create_app
from tests.support.waiting import wait_until


def test_the_order_service_alerts_the_vendor_only_of_orders_that_stand(
    database_url, sql, simulator, start_worker
):
    shop = create_app(database_url).test_client()
    shop.post("/vendors/7/devices", data={"token": "phone:APA91b-sample"})
    orders = [shop.post("/vendors/7/orders", data={"bags": bags, "note": "x" * 9000}) for bags in (2, 3, 50)]
    assert [order.status_code for order in orders] == [201, 201, 409]
    shop.delete(f"/orders/{orders[1].json['order']}")
    start_worker()
    wait_until(lambda: not sql.count("delivery"))
    assert [(push["title"], push["data"]["link"]) for push in simulator.received()] == [
        ("New order: 2 bags", "/orders/1")
    ]
