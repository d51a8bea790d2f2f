"""Sends to the simulator's FCM with one of firebase-admin's two bulk calls."""

import asyncio
import warnings

import firebase_admin
import harness
from firebase_admin import credentials, messaging

# The most that either call takes.
BATCH = 500


def connect():
    origin = harness.setting("FCM__BASE_URL")
    harness.confine_to(origin)
    # The library has no setting for its address.
    messaging._MessagingService.FCM_URL = origin + "/v1/projects/{0}/messages:send"
    app = firebase_admin.initialize_app(credentials.Certificate(harness.setting("FCM__SERVICE_ACCOUNT_FILE")))
    # It keeps a larger pool for Google's host than for others, and the simulator must get that one.
    session = messaging._get_messaging_service(app)._client.session
    session.mount(origin, session.get_adapter("https://fcm.googleapis.com"))
    # Signs in, or each thread of the first batch would do so by itself.
    app.credential.get_access_token()


def batches(tokens):
    notification = messaging.Notification(harness.TITLE, harness.BODY)
    android = messaging.AndroidConfig(
        ttl=harness.LIFETIME_SECONDS, notification=messaging.AndroidNotification(tag=harness.PUSH_ID)
    )
    data = {"push_id": harness.PUSH_ID}
    for start in range(0, len(tokens), BATCH):
        yield [
            messaging.Message(token=token, notification=notification, android=android, data=data)
            for token in tokens[start : start + BATCH]
        ]


def send_each(tokens):
    return sum(messaging.send_each(batch).success_count for batch in batches(tokens))


async def send_each_async(tokens):
    return sum([(await messaging.send_each_async(batch)).success_count for batch in batches(tokens)])


def main():
    modes = {"send_each": send_each, "send_each_async": lambda tokens: asyncio.run(send_each_async(tokens))}
    parser = harness.parser(__doc__)
    parser.add_argument("mode", choices=modes)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Message.token is deprecated")
    connect()
    tokens = [f"{number:022}:APA91b{'x' * 113}" for number in range(arguments.count)]
    harness.report(lambda: modes[arguments.mode](tokens))


if __name__ == "__main__":
    main()
