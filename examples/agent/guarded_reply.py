"""Usage: python guarded_reply.py CALL_ID ORDER ADDRESS DRAFT"""

import sys

from readback_client import Readback

call_id, order, address, draft = sys.argv[1:]

chat = Readback().conversation(f"chat-{order}")
chat.submit("change_address", {"order": order, "address": address}, key=call_id)
print(chat.reply(draft))
