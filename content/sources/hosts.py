"""Tell the hosts of the public internet from those of this machine and its networks."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from fanlight.capabilities.errors import SetupError

_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Older Pythons call the first global. The second is Azure's own service on each of its machines.
_INTERNAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class PrivateHost(SetupError):
    """A host is not on the public internet, and so may not be reached."""

    def __init__(self, host: str) -> None:
        super().__init__(f"{host} is a private address")


def resolve(host: str) -> list[str]:
    """Return a host's addresses. Connect to these, since a second look-up may give others."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise SetupError(f"{host} cannot be looked up ({error})") from None
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def require_public(host: str, addresses: list[str]) -> None:
    if not all(map(is_public, addresses)):
        raise PrivateHost(host)


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        return address in _UNICAST and address.is_global
    is_internal = any(address in network for network in _INTERNAL)
    return address.is_global and not address.is_multicast and not is_internal
