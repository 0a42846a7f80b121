// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";

// Stand-ins for the three registries of ERC-8004, whose makers publish no package. They hold the
// part of the standard that the tools and their tests use.

contract AgentIdentities is ERC721("Devnet agents", "AGENT") {
    event Registered(uint256 indexed agentId, string agentURI, address indexed owner);
    event URIUpdated(uint256 indexed agentId, string newURI, address indexed updatedBy);
    event MetadataSet(uint256 indexed agentId, string indexed indexedKey, string key, bytes value);

    string private constant WALLET = "agentWallet";

    string[] private uris;
    mapping(uint256 agent => mapping(string key => bytes)) public getMetadata;

    modifier byManager(uint256 agent) {
        require(isAuthorizedOrOwner(msg.sender, agent), "not the agent's owner or operator");
        _;
    }

    function register(string memory uri) external returns (uint256 agent) {
        agent = uris.length;
        uris.push(uri);
        _safeMint(msg.sender, agent);
        emit Registered(agent, uri, msg.sender);
        _store(agent, WALLET, abi.encodePacked(msg.sender));
    }

    function setAgentURI(uint256 agent, string memory uri) external byManager(agent) {
        uris[agent] = uri;
        emit URIUpdated(agent, uri, msg.sender);
    }

    function setMetadata(uint256 agent, string memory key, bytes memory value) external byManager(agent) {
        require(keccak256(bytes(key)) != keccak256(bytes(WALLET)), "the key is reserved");
        _store(agent, key, value);
    }

    function tokenURI(uint256 agent) public view override returns (string memory) {
        _requireOwned(agent);
        return uris[agent];
    }

    function getAgentWallet(uint256 agent) external view returns (address) {
        return address(bytes20(getMetadata[agent][WALLET]));
    }

    function isAuthorizedOrOwner(address account, uint256 agent) public view returns (bool) {
        return _isAuthorized(_requireOwned(agent), account, agent);
    }

    /// A new owner must prove a wallet afresh.
    function _update(address to, uint256 agent, address auth) internal override returns (address from) {
        from = super._update(to, agent, auth);
        if (from != address(0)) _store(agent, WALLET, "");
    }

    function _store(uint256 agent, string memory key, bytes memory value) private {
        getMetadata[agent][key] = value;
        emit MetadataSet(agent, key, key, value);
    }
}

abstract contract AboutAgents {
    AgentIdentities public immutable getIdentityRegistry;

    constructor(AgentIdentities identities) {
        getIdentityRegistry = identities;
    }

    /// Reverts if there is no such agent.
    function _manages(uint256 agent) internal view returns (bool) {
        return getIdentityRegistry.isAuthorizedOrOwner(msg.sender, agent);
    }
}

contract AgentReputations is AboutAgents {
    struct Entry {
        int128 value;
        uint8 decimals;
        bool revoked;
        string tag1;
        string tag2;
    }

    event NewFeedback(
        uint256 indexed agentId,
        address indexed client,
        uint64 index,
        int128 value,
        uint8 decimals,
        string indexed indexedTag1,
        string tag1,
        string tag2,
        string endpoint,
        string uri,
        bytes32 hash
    );
    event FeedbackRevoked(uint256 indexed agentId, address indexed client, uint64 indexed index);

    mapping(uint256 agent => address[]) private clients;
    mapping(uint256 agent => mapping(address client => Entry[])) private entries;

    constructor(AgentIdentities identities) AboutAgents(identities) {}

    function giveFeedback(
        uint256 agent,
        int128 value,
        uint8 decimals,
        string memory tag1,
        string memory tag2,
        string memory endpoint,
        string memory uri,
        bytes32 hash
    ) external {
        require(decimals <= 18, "over 18 decimals");
        require(!_manages(agent), "an agent cannot rate itself");
        Entry[] storage own = entries[agent][msg.sender];
        if (own.length == 0) clients[agent].push(msg.sender);
        own.push(Entry(value, decimals, false, tag1, tag2));
        emit NewFeedback(agent, msg.sender, uint64(own.length), value, decimals, tag1, tag1, tag2, endpoint, uri, hash);
    }

    function revokeFeedback(uint256 agent, uint64 index) external {
        Entry storage entry = entries[agent][msg.sender][index - 1];
        require(!entry.revoked, "revoked before");
        entry.revoked = true;
        emit FeedbackRevoked(agent, msg.sender, index);
    }

    /// Indexes start at 1.
    function readFeedback(uint256 agent, address client, uint64 index)
        external
        view
        returns (int128, uint8, string memory, string memory, bool)
    {
        Entry storage entry = entries[agent][client][index - 1];
        return (entry.value, entry.decimals, entry.tag1, entry.tag2, entry.revoked);
    }

    function getLastIndex(uint256 agent, address client) external view returns (uint64) {
        return uint64(entries[agent][client].length);
    }

    function getClients(uint256 agent) external view returns (address[] memory) {
        return clients[agent];
    }
}

contract AgentValidations is AboutAgents {
    struct Request {
        address validator;
        bool answered;
        uint8 response;
        uint256 agent;
        bytes32 evidence;
        string tag;
        uint256 time;
    }

    event ValidationRequest(address indexed validator, uint256 indexed agentId, string uri, bytes32 indexed hash);
    event ValidationResponse(
        address indexed validator,
        uint256 indexed agentId,
        bytes32 indexed hash,
        uint8 response,
        string uri,
        bytes32 evidence,
        string tag
    );

    mapping(bytes32 hash => Request) private requests;
    mapping(uint256 agent => bytes32[]) private hashes;

    constructor(AgentIdentities identities) AboutAgents(identities) {}

    function validationRequest(address validator, uint256 agent, string memory uri, bytes32 hash) external {
        require(_manages(agent), "not the agent's owner or operator");
        require(validator != address(0), "no validator");
        require(requests[hash].validator == address(0), "the hash is taken");
        requests[hash] = Request(validator, false, 0, agent, 0, "", block.timestamp);
        hashes[agent].push(hash);
        emit ValidationRequest(validator, agent, uri, hash);
    }

    function validationResponse(bytes32 hash, uint8 response, string memory uri, bytes32 evidence, string memory tag)
        external
    {
        require(requests[hash].validator == msg.sender, "not the request's validator");
        require(response <= 100, "over 100");
        uint256 agent = requests[hash].agent;
        requests[hash] = Request(msg.sender, true, response, agent, evidence, tag, block.timestamp);
        emit ValidationResponse(msg.sender, agent, hash, response, uri, evidence, tag);
    }

    function getValidationStatus(bytes32 hash)
        external
        view
        returns (address, uint256, uint8, bytes32, string memory, uint256)
    {
        Request storage r = requests[hash];
        require(r.validator != address(0), "no such request");
        return (r.validator, r.agent, r.response, r.evidence, r.tag, r.time);
    }

    function getAgentValidations(uint256 agent) external view returns (bytes32[] memory) {
        return hashes[agent];
    }

    /// An empty list or tag matches every answer.
    function getSummary(uint256 agent, address[] memory validators, string memory tag)
        external
        view
        returns (uint64 count, uint8 average)
    {
        uint256 sum;
        for (uint256 i; i < hashes[agent].length; i++) {
            Request storage r = requests[hashes[agent][i]];
            bool wanted = validators.length == 0;
            for (uint256 v; v < validators.length; v++) {
                wanted = wanted || validators[v] == r.validator;
            }
            bool tagged = bytes(tag).length == 0 || keccak256(bytes(tag)) == keccak256(bytes(r.tag));
            if (wanted && tagged && r.answered) (count, sum) = (count + 1, sum + r.response);
        }
        if (count > 0) average = uint8(sum / count);
    }
}
