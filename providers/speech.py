"""The model that transcribes voice notes."""

import asyncio
from typing import IO

from providers.endpoint import Provider
from providers.faults import Cause, Fault, Service, faults_of
from providers.shapes import Transcript


class SpeechModel(Provider):
    service = Service.SPEECH

    async def transcribe(self, voice_note: bytes | IO[bytes]) -> str:
        with faults_of(self.service, self._client.api_key):
            async with asyncio.timeout(self.endpoint.timeout):
                reply = await self._client.audio.transcriptions.with_raw_response.create(
                    model=self.endpoint.model, file=("voice.ogg", voice_note, "audio/ogg")
                )
            if not (heard := Transcript.model_validate_json(reply.content).text.strip()):
                raise Fault(self.service, Cause.EMPTY)
            return heard
