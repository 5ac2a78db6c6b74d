"""All that a member must remember in order to resume."""

from __future__ import annotations

from typing import TypeVar

from google.protobuf.message import Message

from ridgeline.scene_reports import SceneState
from ridgeline.v1 import edits_pb2, scenes_pb2

_Message = TypeVar("_Message", bound=Message)
_MANY_SERIALS = 1024


def _copy(part: _Message) -> _Message:
    """A part would keep the whole of its message alive."""
    whole = type(part)()
    whole.CopyFrom(part)
    return whole


class EditSummary:
    """Any number of edits, boiled down to the one that has their effect."""

    def __init__(self) -> None:
        self.number = 0
        self._serials: dict[str, int] = {}
        self._removed: set[str] = set()
        self._features: dict[str, edits_pb2.NewFeature] = {}
        self._moves: dict[str, edits_pb2.FeatureMove] = {}
        self._patches: dict[str, edits_pb2.GroundPatch] = {}

    def add(self, state: scenes_pb2.EditState) -> None:
        self.number = state.number
        self._serials.update(state.serials)
        edit = state.edit
        for name in edit.remove_features:
            self._moves.pop(name, None)
            if self._features.pop(name, None) is None:
                self._removed.add(name)
        for name in edit.restore_features:
            self._moves.pop(name, None)
            self._removed.discard(name)
        for feature in edit.put_features:
            self._moves.pop(feature.id, None)
            self._features[feature.id] = _copy(feature)
        self._moves.update({move.id: _copy(move) for move in edit.move_features})
        for name in edit.remove_patches:
            self._patches.pop(name, None)
        self._patches.update({patch.id: _copy(patch) for patch in edit.put_patches})

    def prune(self, members: list[str]) -> None:
        """Serials of members who have gone are kept in case they return, until there are many."""
        if len(self._serials) >= _MANY_SERIALS:
            self._serials = {name: n for name, n in self._serials.items() if name in members}

    def as_one(self) -> scenes_pb2.EditState:
        edit = edits_pb2.WorldEdit(
            remove_features=sorted(self._removed),
            put_features=[feature for _, feature in sorted(self._features.items())],
            move_features=[move for _, move in sorted(self._moves.items())],
            put_patches=[patch for _, patch in sorted(self._patches.items())],
        )
        return scenes_pb2.EditState(number=self.number, edit=edit, serials=self._serials)


def _last_told(journeys: list[scenes_pb2.Journey], state: SceneState) -> int | None:
    """The place of the last of one entity's that has had an event."""
    event = state.route_messages.get(journeys[0].entity)
    told = [i for i, own in enumerate(journeys) if event is not None and own.id == event.journey_id]
    return max(told, default=None)


class SceneMemory:
    def __init__(self) -> None:
        self.terrain_hash = ""
        self.run_id = 0
        self.edits = EditSummary()
        self.members: list[str] = []
        self._next_terrain_hash = ""
        self._entities: dict[int, scenes_pb2.SceneEntity] = {}
        self._motions: dict[int, scenes_pb2.EntityMotion] = {}
        # Since each one's motion. One with only a goal starts from where those before it have led.
        self._journeys: dict[int, list[scenes_pb2.Journey]] = {}
        self._questions: dict[str, scenes_pb2.SceneQuestion] = {}

    def set_roster(self, roster: scenes_pb2.SceneRoster) -> None:
        self.members = list(roster.members)
        self._next_terrain_hash = roster.next_terrain_hash
        self.edits.prune(self.members)

    def remember(self, accepted: scenes_pb2.SceneRequest, state: SceneState) -> None:
        for entity in accepted.remove_entities:
            self._entities.pop(entity, None)
            self._motions.pop(entity, None)
            self._journeys.pop(entity, None)
        self._entities.update({entity.id: _copy(entity) for entity in accepted.entities})
        self._motions.update({motion.id: _copy(motion) for motion in accepted.motions})
        for motion in accepted.motions:
            self._journeys.pop(motion.id, None)
        for journey in accepted.journeys:
            before = self._journeys.get(journey.entity, []) if journey.HasField("goal") else []
            own = [*before, _copy(journey)]
            self._journeys[journey.entity] = own[_last_told(own, state) :]
        for name in accepted.remove_questions:
            self._questions.pop(name, None)
        self._questions.update({question.name: _copy(question) for question in accepted.questions})

    def resumption(self, join: scenes_pb2.SceneJoin, state: SceneState) -> scenes_pb2.SceneRequest:
        request = scenes_pb2.SceneRequest(
            join=join,
            entities=[entity for _, entity in sorted(self._entities.items())],
            motions=[motion for _, motion in sorted(self._motions.items())],
            questions=[question for _, question in sorted(self._questions.items())],
        )
        for motion in request.motions:
            motion.jumps = False
        for entity, own in sorted(self._journeys.items()):
            first, told = len(request.journeys), _last_told(own, state)
            request.journeys.extend(own[told:])
            if told is not None:
                request.journeys[first].resumed.CopyFrom(state.route_messages[entity])
        resume = scenes_pb2.SceneResume(
            terrain_hash=self.terrain_hash,
            next_terrain_hash=self._next_terrain_hash,
            run_id=self.run_id,
            tick=state.tick,
            time_s=state.time_s,
            members=self.members,
            edits=self.edits.as_one(),
            collisions=state.collisions_in_force(),
        )
        request.join.resume.CopyFrom(resume)
        return request
