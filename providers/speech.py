"""The model that transcribes voice notes."""

import asyncio

from providers.endpoint import Provider
from providers.faults import Cause, Fault, Service, faults_of


class SpeechModel(Provider):
    service = Service.SPEECH

    async def transcribe(self, voice_note: bytes) -> str:
        with faults_of(self.service, self._client.api_key):
            async with asyncio.timeout(self.endpoint.timeout):
                heard = await self._client.audio.transcriptions.create(
                    model=self.endpoint.model, file=("voice.ogg", voice_note, "audio/ogg")
                )
            if not heard.text.strip():
                raise Fault(self.service, Cause.EMPTY)
            return heard.text.strip()
