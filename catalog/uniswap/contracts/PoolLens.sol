// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.26;

interface V3Pool {
    function slot0() external view returns (uint160 sqrtPrice, int24 tick);
    function fee() external view returns (uint24);
    function liquidity() external view returns (uint128);
    function tickBitmap(int16 word) external view returns (uint256);
    function ticks(int24 tick) external view returns (uint128 gross, int128 net);
}

interface V4StateView {
    function getSlot0(bytes32 id) external view returns (uint160, int24, uint24, uint24);
    function getLiquidity(bytes32 id) external view returns (uint128);
    function getTickBitmap(bytes32 id, int16 word) external view returns (uint256);
    function getTickLiquidity(bytes32 id, int24 tick) external view returns (uint128 gross, int128 net);
}

/// Reads the price of v3 and v4 pools, and the ticks around it, in one call. It is created inside
/// an `eth_call` and ends with it: no transaction ever deploys it.
contract PoolLens {
    int256 private constant MAX_TICK = 887272;

    /// A walk makes at least `least` stops, then goes on until it has covered `span` ticks or
    /// made `most`.
    struct Reach {
        uint256 least;
        uint256 most;
        int256 span;
    }

    struct Request {
        address source; // A v3 pool, or v4's StateView.
        bytes32 id; // Zero for v3.
        int256 spacing;
        Reach down;
        Reach up;
    }

    /// A stop holds the tick's net liquidity in its upper half and the tick in its lower half.
    struct Reply {
        uint160 sqrtPrice;
        int24 tick;
        uint24 protocolFee;
        uint24 lpFee;
        uint128 liquidity;
        bytes32[] down;
        bytes32[] up;
    }

    function read(Request[] calldata requests) external view returns (Reply[] memory replies) {
        replies = new Reply[](requests.length);
        for (uint256 i; i < requests.length; ++i) {
            Request calldata pool = requests[i];
            Reply memory reply = replies[i];
            // A reorg may have undone the pool's creation.
            if (pool.source.code.length == 0) continue;
            if (pool.id == 0) {
                (reply.sqrtPrice, reply.tick) = V3Pool(pool.source).slot0();
                reply.lpFee = V3Pool(pool.source).fee();
                reply.liquidity = V3Pool(pool.source).liquidity();
            } else {
                (reply.sqrtPrice, reply.tick, reply.protocolFee, reply.lpFee) =
                    V4StateView(pool.source).getSlot0(pool.id);
                reply.liquidity = V4StateView(pool.source).getLiquidity(pool.id);
            }
            if (reply.sqrtPrice == 0) continue;
            reply.down = walk(pool, reply.tick, -1, pool.down);
            reply.up = walk(pool, reply.tick, 1, pool.up);
        }
    }

    /// The stops that a swap from `from` makes: initialised ticks, and the far edge of each word.
    function walk(Request calldata pool, int256 from, int256 step, Reach calldata reach)
        private
        view
        returns (bytes32[] memory stops)
    {
        stops = new bytes32[](reach.most);
        uint256 count;
        unchecked {
            int256 slot = from / pool.spacing;
            if (from % pool.spacing < 0) --slot;
            if (step > 0) ++slot;
            uint256 bits;
            for (bool fresh = true; count < reach.most; slot += step) {
                if (fresh) bits = word(pool, slot >> 8);
                slot = seek(bits, slot, step);
                fresh = uint8(uint256(slot)) == (step > 0 ? 255 : 0);

                int256 tick = slot * pool.spacing;
                int256 net = (bits >> uint8(uint256(slot))) & 1 == 1 ? netAt(pool, tick) : int256(0);
                stops[count++] = bytes32(uint256(net << 128) | uint128(uint256(tick)));
                if (tick * step >= MAX_TICK) break;
                if (count >= reach.least && (tick - from) * step >= reach.span) break;
            }
        }
        assembly ("memory-safe") {
            mstore(stops, count)
        }
    }

    /// The first slot from `slot` on whose bit is set, or the word's far edge.
    function seek(uint256 bits, int256 slot, int256 step) private pure returns (int256) {
        unchecked {
            uint256 bit = uint8(uint256(slot));
            uint256 ahead = step > 0 ? bits >> bit : bits << (255 - bit);
            if (ahead == 0) return step > 0 ? slot | 255 : slot & ~int256(255);
            if (ahead & (step > 0 ? 1 : 1 << 255) != 0) return slot;
            for (uint256 width = 128; width > 0; width >>= 1) {
                if ((step > 0 ? ahead << (256 - width) : ahead >> (256 - width)) != 0) continue;
                ahead = step > 0 ? ahead >> width : ahead << width;
                slot += step * int256(width);
            }
            return slot;
        }
    }

    function word(Request calldata pool, int256 index) private view returns (uint256) {
        return pool.id == 0
            ? V3Pool(pool.source).tickBitmap(int16(index))
            : V4StateView(pool.source).getTickBitmap(pool.id, int16(index));
    }

    function netAt(Request calldata pool, int256 tick) private view returns (int128 net) {
        if (pool.id == 0) (, net) = V3Pool(pool.source).ticks(int24(tick));
        else (, net) = V4StateView(pool.source).getTickLiquidity(pool.id, int24(tick));
    }
}
