"""The page on which a guest makes a paste invite. e2e/real/test_paths.py connects by one."""


def test_it_promises_to_reach_other_homes_only_with_a_stun_server(server, new_server):
    with_stun = new_server(config={"iceServers": ["stun:127.0.0.1:9"]}).start()
    pages = [each.request(None, "GET", "/paste").text for each in (server, with_stun)]
    assert ["most home networks" in page for page in pages] == [False, True]
    assert ["has no STUN server" in page for page in pages] == [True, False]
