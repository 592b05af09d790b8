"""Prices, the estimate, and the cap on spending."""

import json
import threading

from msgspec import Struct

from churro_ds.common.wording import counted
from churro_ds.models.messages import Request
from churro_ds.models.settings import ModelSettings

# US dollars for a million tokens in and out, as listed for January 2027.
PRICES = {"gemini-3.8-flash": (1.50, 7.50)}
BATCH_SHARE = 0.5

TYPICAL_IMAGE_TOKENS = 1500
TYPICAL_THINKING_TOKENS = 1500
BYTES_PER_TOKEN = 3
# A 2500 by 2500 image at a token for each 28 by 28 patch.
MOST_IMAGE_TOKENS = 8000


class Price(Struct, frozen=True):
    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6

    def in_batch(self) -> "Price":
        return Price(self.input * BATCH_SHARE, self.output * BATCH_SHARE)


def find_price(settings: ModelSettings) -> Price | None:
    if settings.model_price:
        return Price(*settings.model_price)
    if settings.model_url:
        # A server that takes no key has nobody to bill, unless the user says otherwise by setting a cap.
        return None if settings.find_key() or settings.model_budget is not None else Price(0, 0)
    listed = PRICES.get((settings.model or "").removeprefix("models/"))
    return Price(*listed) if listed else None


def prompt_bytes(request: Request) -> int:
    return len(f"{request.instructions}{request.text}{json.dumps(request.schema)}".encode())


def most_input_tokens(request: Request) -> int:
    """No tokenizer makes more than one token of a byte."""
    return prompt_bytes(request) + MOST_IMAGE_TOKENS


class CostEstimate(Struct):
    """Of the requests that have no stored answer."""

    price: Price | None
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def add(self, request: Request) -> None:
        self.requests += 1
        self.input_tokens += prompt_bytes(request) // BYTES_PER_TOKEN + TYPICAL_IMAGE_TOKENS
        self.output_tokens += request.expected_output_tokens + TYPICAL_THINKING_TOKENS

    def include(self, other: "CostEstimate") -> None:
        self.requests += other.requests
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens

    def __str__(self) -> str:
        cost = "at an unknown price (give --model-price IN,OUT)"
        if self.price:
            cost = f"about {format_dollars(self.price.of(self.input_tokens, self.output_tokens))}"
        count = counted(self.requests, "request")
        return f"{count}, about {self.input_tokens:,} tokens in and {self.output_tokens:,} out, {cost}"


def format_dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


class Budget:
    """A request sets aside the most it can cost before it is sent, so the cap holds with any number in flight."""

    def __init__(self, cap: float) -> None:
        self.cap = cap
        self.spent = 0.0
        self._in_flight: list[float] = []
        self._queued: list[float] = []  # in batch jobs
        self._overrun = 1.0  # how far a server has billed beyond our worst case; later holds grow by it
        self._changed = threading.Condition()

    def could_afford(self, worst_case: float) -> bool:
        """If everything outstanding turned out to be free."""
        return self.spent + worst_case * self._overrun <= self.cap

    def has_room(self, worst_case: float) -> bool:
        return self.could_afford(sum(self._in_flight) + sum(self._queued) + worst_case)

    def hold(self, worst_case: float) -> bool:
        """False if there is no room, even once requests in flight have given back what they did not use."""
        with self._changed:
            while not self.has_room(worst_case):
                if not self._in_flight or not self.could_afford(worst_case):
                    return False
                self._changed.wait()
            self._in_flight.append(worst_case)
            return True

    def queue(self, worst_case: float) -> None:
        """This does not ask for room, since a job that an earlier run submitted counts whether or not it fits."""
        with self._changed:
            self._queued.append(worst_case)

    def settle(self, worst_case: float, cost: float, *, was_queued: bool = False) -> None:
        with self._changed:
            (self._queued if was_queued else self._in_flight).remove(worst_case)
            self.spent += cost
            if worst_case:
                self._overrun = max(self._overrun, cost / worst_case)
            self._changed.notify_all()
