import random

from conductor.settings import Settings
from conductor.switchyard.allowances import Allowances
from conductor.switchyard.directory import Directory, Host
from conductor.transport.registration import Listing


def test_its_counts_hold_however_hosts_come_go_and_move():
    chance, addresses = random.Random(11), ["192.0.2.1", "192.0.2.2"]
    allowances = Allowances(Settings.model_validate({}))
    directory, ever = Directory(allowances), []
    for _ in range(2000):
        step, key = chance.randrange(4) if ever else 0, chance.choice("xyz")
        if step == 0:
            subscriber, is_here = chance.choice(["", *addresses]), chance.random() < 0.3
            ever.append(Host(chance.choice("abc"), "", subscriber, None, is_here))
            directory.add(ever[-1])
            if len(ever) > 6:
                directory.remove(ever.pop(0))
        elif step == 1:
            directory.remove(chance.choice(ever))
        elif step == 2:
            directory.publish(chance.choice(ever), key, Listing(name=key))
        else:
            directory.withdraw(chance.choice(ever), key)
        assert directory.published == len(list(directory))
        for address in addresses:
            own = [host for host in directory.hosts if host.subscriber == address]
            counted = allowances.of(address).hosts, allowances.of(address).sessions
            assert counted == (len(own), sum(len(host.publications) for host in own))
