"""The model that transcribes voice notes."""

import asyncio
from typing import IO

from providers.endpoint import Provider
from providers.faults import Cause, Fault, Service, after_any_wait, faults_of, raise_if_error
from providers.prices import Used
from providers.shapes import Transcript


class SpeechModel(Provider):
    service = Service.SPEECH

    async def hear(self, voice_note: IO[bytes]) -> tuple[str, Used]:
        return await after_any_wait(lambda: self._hear(voice_note))

    async def _hear(self, voice_note: IO[bytes]) -> tuple[str, Used]:
        with faults_of(self.service, self._client.api_key):
            async with asyncio.timeout(self.endpoint.timeout):
                reply = await self._client.audio.transcriptions.with_raw_response.create(
                    model=self.endpoint.model, file=("voice.ogg", voice_note, "audio/ogg")
                )
            transcript = Transcript.model_validate_json(reply.content)
        raise_if_error(self.service, transcript.error, self._client.api_key)
        if not transcript.text.strip():
            raise Fault(self.service, Cause.EMPTY)
        return transcript.text.strip(), transcript.used
